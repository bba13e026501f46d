"""Runs a script with its inputs in the environment, and keeps its outputs.

Arguments: SCRIPT INPUTS OUTPUTS NAME...
"""
import json
import os
import sys
import types

script, inputs, outputs = sys.argv[1:4]
names = sys.argv[4:]
with open(inputs, 'rb') as source:
    for name, text in json.loads(source.read().decode('utf-8')).items():
        getattr(os, 'environb', os.environ)[name.encode('utf-8')] = text.encode('utf-8')

launcher = sys.modules['__main__']  # Python 2 empties a module that nothing refers to
module = sys.modules['__main__'] = types.ModuleType('__main__')
module.__file__, sys.argv, sys.path[0] = script, [script], os.path.dirname(script)
try:
    with open(script, 'rb') as source:
        exec(compile(source.read(), script, 'exec'), module.__dict__)
finally:
    found = dict(os.environ)
    found.update(module.__dict__)
    with open(outputs, 'w') as sink:
        json.dump(dict((name, found[name]) for name in names if name in found), sink, default=str)
