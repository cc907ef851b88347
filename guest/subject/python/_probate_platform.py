"""Fills in what code that was written for CPython expects of the platform, and RustPython on WASI lacks."""


def install() -> None:
    pass
