"""Runs Python 2 code under Python 3, as far as operations' scripts use it.

The syntax is rewritten line for line, so tracebacks keep their line numbers.
"""
import ast
import builtins
import importlib
import importlib.machinery
import re
import sys
import types

RENAMED = {
    'ConfigParser': 'configparser', 'Queue': 'queue', 'httplib': 'http.client', 'urlparse': 'urllib.parse',
    'cPickle': 'pickle', 'StringIO': 'io', 'cStringIO': 'io', 'commands': 'subprocess', '__builtin__': 'builtins',
    'SocketServer': 'socketserver', 'BaseHTTPServer': 'http.server', 'SimpleHTTPServer': 'http.server',
    'thread': '_thread', 'urllib2': 'urllib.request',
}
BUILTINS = {'basestring': str, 'unicode': str, 'long': int, 'xrange': range, 'unichr': chr, 'StandardError': Exception}
METHODS = {'iteritems': 'items', 'itervalues': 'values', 'iterkeys': 'keys', 'has_key': '__contains__'}

TOKEN = re.compile(r'''
    [uUbB]?[rR]?(?:"""(?:\\.|[^\\])*?"""|\'\'\'(?:\\.|[^\\])*?\'\'\'|"(?:\\.|[^\\"\n])*"|'(?:\\.|[^\\'\n])*')
  | \#[^\n]* | \\\n | [ \t\f]+ | (?:\d+\.\d*|\.\d+)(?:[eE][-+]?\d+)? | \d+[eE][-+]?\d+ | \w+ | <> | >> | .
''', re.VERBOSE | re.DOTALL)
HEADS = ('if', 'elif', 'else', 'for', 'while', 'try', 'except', 'finally', 'with', 'def', 'class')


def uses_removed_names(tree):
    """Tells whether code uses what Python 3 lacks, with no thought for that."""
    nodes = list(ast.walk(tree))
    names = set(n.id for n in nodes if isinstance(n, ast.Name))
    attributes = set(n.attr for n in nodes if isinstance(n, ast.Attribute))
    modules = set(a.name for n in nodes if isinstance(n, ast.Import) for a in n.names)
    modules.update(n.module for n in nodes if isinstance(n, ast.ImportFrom) and not n.level)
    if names & {'six', 'PY2', 'PY3', 'NameError'} or 'six' in modules or 'version_info' in attributes:
        return False
    own = set(n.id for n in nodes if isinstance(n, ast.Name) and not isinstance(n.ctx, ast.Load))
    own.update(n.name for n in nodes if isinstance(n, (ast.FunctionDef, ast.ClassDef, ast.alias)))
    own.update(n.arg for n in nodes if isinstance(n, ast.arg))
    return bool((names - own) & set(BUILTINS) or (attributes - own) & set(METHODS) or
                'ImportError' not in names and modules & set(RENAMED))


def _word(token):
    if re.match(r'0[0-7]+[lL]?$', token):
        return '0o' + token[1:].rstrip('lL')
    if re.match(r'(\d+|0[xX][\da-fA-F]+)[lL]$', token):
        return token[:-1]
    if re.match(r'''[uU][rR]['"]''', token):
        return token[1:]
    return '!=' if token == '<>' else token


def _split(tokens):
    """Splits at the commas outside brackets."""
    parts, depth = [''], 0
    for token in tokens:
        depth += (token in '([{') - (token in ')]}')
        if token == ',' and not depth:
            parts.append('')
        else:
            parts[-1] += token
    return parts


def _statement(tokens, print_is_function):
    start = next((i for i, token in enumerate(tokens) if token.strip()), len(tokens))
    lead, keyword, rest = ''.join(tokens[:start]), ''.join(tokens[start:start + 1]), tokens[start + 1:]
    parts = _split(rest)
    if keyword == 'print' and not print_is_function and not (
            len(parts) == 1 and re.match(r'\s*\(.*\)\s*$', parts[0], re.S) and _closes_last(rest)):
        if not parts[-1].strip():
            parts[-1:] = ["end=' '"] if len(parts) > 1 else []
        if parts and parts[0].lstrip().startswith('>>'):
            parts.append('file=' + parts.pop(0).lstrip()[2:])
        return '%sprint(%s)' % (lead, ','.join(parts))
    if keyword == 'except' and len(parts) == 2:
        return '%sexcept%s as %s' % (lead, parts[0], parts[1])
    if keyword == 'raise' and len(parts) > 1:
        return '%sraise%s(%s)%s' % (lead, parts[0], parts[1], ''.join('.with_traceback(%s)' % tb for tb in parts[2:]))
    if keyword == 'exec' and not parts[0].lstrip().startswith('('):
        return '%sexec(%s)' % (lead, ''.join(',' if token == 'in' else token for token in rest))
    return ''.join(tokens)


def _closes_last(tokens):
    """Tells whether the first bracket spans all the tokens."""
    words, depth = [token for token in tokens if token.strip()], 0
    for token in words[:-1]:
        depth += (token in '([{') - (token in ')]}')
        if not depth:
            return False
    return True


def translate(source):
    source = source.decode('utf-8', 'replace')
    print_is_function = re.search(r'^from __future__ import.*print_function', source, re.M)
    out, statement, depth, quoting = [], [], 0, False
    for token in TOKEN.findall(source) + ['']:
        first = next((word for word in statement if word.strip()), '') if token == ':' else ''
        if not token or not depth and (
                token in '\n;' or token[0] == '#' or first in HEADS and 'lambda' not in statement):
            out += [_statement(statement, print_is_function), token]
            statement = []
        elif token == '`':
            statement += [')'] if quoting else ['repr', '(']
            quoting = not quoting
        elif statement[-1:] in ([], ['\n']) and not token.strip():
            statement.append(token.expandtabs(8))
        else:
            depth += (token in '([{') - (token in ')]}')
            statement.append(_word(token))
    return ''.join(out)


def _call(name, *args):
    return ast.Call(func=ast.Name(id=name, ctx=ast.Load()), args=list(args), keywords=[])


class _Meaning(ast.NodeTransformer):
    """Restores what the same syntax meant in Python 2."""

    true_division = False

    def visit_ImportFrom(self, node):
        self.true_division |= node.module == '__future__' and any(alias.name == 'division' for alias in node.names)
        return node

    def visit_Attribute(self, node):
        self.generic_visit(node)
        node.attr = METHODS.get(node.attr, node.attr)
        if node.attr == 'message' and isinstance(node.ctx, ast.Load):
            return _call('_py2_message', node.value)
        return node

    def visit_Call(self, node):
        name = getattr(node.func, 'attr', None) or getattr(node.func, 'id', None)
        self.generic_visit(node)
        gave_list = name in ('keys', 'values', 'items', 'map', 'filter', 'zip', 'range')
        return _call('_py2_list', node) if gave_list else node

    def visit_BinOp(self, node):
        self.generic_visit(node)
        is_old_division = isinstance(node.op, ast.Div) and not self.true_division
        return _call('_py2_divide', node.left, node.right) if is_old_division else node


def compile_source(source, path):
    tree = _Meaning().visit(ast.parse(translate(source), path))
    return compile(ast.fix_missing_locations(tree), path, 'exec', dont_inherit=True)


class _Loader(importlib.machinery.SourceFileLoader):
    def source_to_code(self, data, path, **_):
        return compile_source(data, path)


class _Renamed(types.ModuleType):
    """Imports the module that it stands for at first use."""

    def __getattr__(self, name):
        if name.startswith('__'):
            raise AttributeError(name)
        name = 'ConfigParser' if name == 'SafeConfigParser' else name
        return getattr(importlib.import_module(RENAMED[self.__name__]), name)


def install(folder):
    """Adds Python 2's names, and translates the modules under folder."""
    import functools
    import urllib.parse
    import urllib.request
    lazy = (type({}.keys()), type({}.values()), type({}.items()), map, filter, zip, range)
    vars(builtins).update(
        BUILTINS, reduce=functools.reduce, file=open,
        _py2_list=lambda v: list(v) if isinstance(v, lazy) else v,
        _py2_divide=lambda a, b: a // b if isinstance(a, int) and isinstance(b, int) else a / b,
        _py2_message=lambda v: getattr(v, 'message', str(v)) if isinstance(v, Exception) else v.message)
    sys.modules.update((name, _Renamed(name)) for name in RENAMED)
    for name in ('quote', 'quote_plus', 'unquote', 'urlencode'):
        setattr(urllib, name, getattr(urllib.parse, name))
    urllib.urlopen, urllib.urlretrieve = urllib.request.urlopen, urllib.request.urlretrieve

    def finder(path):
        if not path.startswith(folder):
            raise ImportError(path)
        return importlib.machinery.FileFinder(path, (_Loader, ['.py']))
    sys.path_hooks.insert(0, finder)
