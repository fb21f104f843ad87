"""A short form of benchmarks/instrument.py, on the ward."""

import numpy as np
import polars as pl
import pytest

import reports
from benchmarks import instrument


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("pool") / "ward"


@pytest.fixture(scope="module")
def pool(folder):
    return instrument.play_pool("ward", "0-11", folder)


def test_each_character_is_called_what_it_is(pool):
    called = instrument.power(pool, "ward", 20, np.random.default_rng(0))
    assert min(called.values()) >= 0.8, called


def test_null_studies_seldom_raise_an_alarm(pool):
    # Of 200 studies, a true rate of 7% gives more than 11% once in 80 times.
    assert instrument.false_alarms(pool, 200, np.random.default_rng(0))["any"] <= 0.11


def test_intervals_usually_hold_the_true_gain(pool):
    assert instrument.coverage(pool, 500, np.random.default_rng(0))["10 seeds"] >= 0.85


def test_the_forgetters_lost_notes_are_traced_to_the_day_that_it_emptied_them(pool, folder):
    misses = reports.lesson_traces(reports.load(folder)).chances
    lost = misses.filter(pl.col("arm").str.contains("forgetter"), cause="lost")
    assert lost["fault_day"].mode().to_list() == [instrument.forgets_from("ward")]
