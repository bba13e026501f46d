"""Marks for a plugin's functions. They change nothing about a function."""


def operation(function=None, **_):
    return function or (lambda decorated: decorated)


task = workflow = operation
