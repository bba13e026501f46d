"""Helpers that plugins import."""
import logging
import os
import shlex
import subprocess
import tempfile
import traceback

from cloudify import _bridge
from cloudify.context import Record
from cloudify.exceptions import CommandExecutionException


def exception_to_error_cause(exception, tb):
    return {'message': str(exception), 'type': type(exception).__name__, 'traceback': ''.join(traceback.format_tb(tb))}


def setup_logger(logger_name, logger_level=logging.INFO, **_):
    logger = logging.getLogger('ctx.' + logger_name)
    logger.setLevel(logger_level)
    return logger


def create_temp_folder():
    return tempfile.mkdtemp()


class LocalCommandRunner(object):
    def __init__(self, logger=None, host='localhost'):
        self.logger, self.host = logger or setup_logger('runner'), host

    def run(self, command, exit_on_failure=True, stdout_pipe=True, stderr_pipe=True, cwd=None, execution_env=None):
        process = subprocess.Popen(
            command if isinstance(command, list) else shlex.split(command), cwd=cwd, env=dict(os.environ, **execution_env or {}),
            stdout=subprocess.PIPE if stdout_pipe else None, stderr=subprocess.PIPE if stderr_pipe else None)
        out, err = [_bridge.text(data or b'').rstrip() for data in process.communicate()]
        if process.returncode and exit_on_failure:
            raise CommandExecutionException(command, err, out, process.returncode)
        return Record(command=command, std_out=out, std_err=err, return_code=process.returncode)
