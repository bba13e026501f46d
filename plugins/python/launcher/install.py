"""Fills a new environment: with a wagon's wheels or a plugin's source, and with the SDK if those lack it."""
import base64
import glob
import os
import shlex
import shutil
import subprocess
import sys
import tarfile
import tempfile
import urllib.parse
import urllib.request
import zipfile

from pip._vendor.packaging import tags, version

SDK = 'cloudify-common'
SILENCE_SECONDS = 60
GIT_LOGIN = '!f() { printf "username=%s\\npassword=%s\\n" "$CFY_GO_GIT_USER" "$CFY_GO_GIT_PASSWORD"; }; f'


def pip_install(*arguments, cwd=None):
    options = ['--quiet', '--no-input', '--no-compile', '--disable-pip-version-check']
    return subprocess.call([sys.executable, '-m', 'pip', 'install'] + options + list(arguments), cwd=cwd) == 0


def fitting_wheels(folder):
    """Of each package, the newest wheel that runs here. A wagon may have been built for several Pythons."""
    supported = set(tags.sys_tags())
    newest = {}
    for path in glob.glob(os.path.join(glob.escape(folder), '*.whl')):
        parts = os.path.basename(path)[:-len('.whl')].split('-')
        if supported & tags.parse_tag('-'.join(parts[-3:])):
            name, candidate = parts[0].lower(), (version.parse(parts[1]), path)
            newest[name] = max(candidate, newest.get(name, candidate))
    return [path for _, path in newest.values()]


def split_login(url):
    """Takes the user and password out of an HTTP URL, as a command line would show them to all."""
    parts = urllib.parse.urlsplit(url)
    if parts.username is None or not parts.scheme.endswith(('http', 'https')):
        return url, None
    login = [urllib.parse.unquote(text or '') for text in (parts.username, parts.password)]
    return parts._replace(netloc=parts.netloc.rpartition('@')[2]).geturl(), login


def download(url, login):
    request = urllib.request.Request(url)
    if login:
        request.add_unredirected_header('Authorization', 'Basic ' + base64.b64encode(':'.join(login).encode()).decode())
    name = os.path.basename(urllib.parse.unquote(urllib.parse.urlsplit(url).path))
    path = os.path.join(tempfile.mkdtemp(), name or 'source')
    with urllib.request.urlopen(request, timeout=SILENCE_SECONDS) as reply, open(path, 'wb') as file:
        shutil.copyfileobj(reply, file)
    return path


def unpack(archive):
    """Returns the folder of the package in an archive."""
    folder = tempfile.mkdtemp()
    with (zipfile.ZipFile if zipfile.is_zipfile(archive) else tarfile.open)(archive) as files:
        files.extractall(folder)
    entries = os.listdir(folder)
    only = os.path.join(folder, entries[0]) if len(entries) == 1 else None
    return only if only and os.path.isdir(only) else folder


def install_source(source, arguments):
    url, login = split_login(source)
    if url.startswith('git+'):
        if login:
            os.environ.update(GIT_CONFIG_COUNT='1', GIT_CONFIG_KEY_0='credential.helper', GIT_CONFIG_VALUE_0=GIT_LOGIN,
                              CFY_GO_GIT_USER=login[0], CFY_GO_GIT_PASSWORD=login[1])
        return pip_install(url, *arguments)
    try:
        path = download(url, login)
        if path.endswith('.whl'):
            return pip_install(path, *arguments)
        return pip_install('.', *arguments, cwd=unpack(path))
    except (OSError, tarfile.TarError) as error:
        sys.exit('its source cannot be fetched: {}'.format(error))


def lacks_sdk():
    """Returns why the SDK cannot be imported, or nothing."""
    trial = subprocess.run([sys.executable, '-E', '-c', 'import cloudify.dispatch'], stderr=subprocess.PIPE)
    return trial.returncode and trial.stderr.decode(errors='replace').strip().splitlines()[-1]


def main(wheel_folder):
    wheels = fitting_wheels(wheel_folder)
    if wheels and not pip_install('--no-index', '--no-deps', '--ignore-requires-python', *wheels):
        sys.exit("the wagon's wheels cannot be installed")
    source = os.environ['CFY_GO_PLUGIN_SOURCE']
    if source and not install_source(source, shlex.split(os.environ['CFY_GO_PLUGIN_ARGUMENTS'])):
        sys.exit('its source cannot be installed')
    reason = lacks_sdk()
    if reason and (not pip_install(SDK + '[dispatcher]') or lacks_sdk()):
        sys.exit('it has no working {} ({}), and pip finds none: put that in the wagon, '
                 'or give cfy-go PIP_INDEX_URL or PIP_FIND_LINKS'.format(SDK, reason))


main(sys.argv[1])
