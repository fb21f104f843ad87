"""`report.html` and the viewer, which share their templates, charts and queries."""
