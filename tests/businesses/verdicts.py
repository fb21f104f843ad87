"""Reads a world's checks."""


def verdict(world, name):
    return next(check.passed for check in world.all_checks() if check.name == name)


def failed(world):
    return {check.name for check in world.all_checks() if check.passed is False}
