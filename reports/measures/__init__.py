"""Each measure, as a function from a study to a Polars frame."""
