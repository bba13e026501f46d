def operation(function=None, resumable=False):
    if not function:
        return lambda function: operation(function, resumable)
    function.resumable = resumable
    return function


workflow = operation
