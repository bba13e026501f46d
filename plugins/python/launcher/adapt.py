"""Fits upstream's SDK to cfy-go where it expects a Cloudify manager's machine, as each module is imported."""
import importlib.abc
import importlib.machinery
import io
import os
import sys
import tempfile
import urllib.parse
import zipfile

from . import transport

fitters = {}


def fits(module):
    def register(fitter):
        fitters.setdefault(module, []).append(fitter)
        return fitter
    return register


class Finder(importlib.abc.MetaPathFinder):
    def find_spec(self, name, path, target=None):
        spec = importlib.machinery.PathFinder.find_spec(name, path) if name in fitters else None
        if spec:
            execute = spec.loader.exec_module

            def execute_and_fit(module):
                execute(module)
                for fitter in fitters[name]:
                    fitter(module)
            spec.loader.exec_module = execute_and_fit
        return spec


def install():
    sys.meta_path.insert(0, Finder())


def set_variables(order):
    os.environ.update(
        REST_HOST=transport.HOST, REST_PORT='443',
        LOCAL_REST_CERT_FILE=__file__,  # the SDK wants a file, which nothing reads
        AGENT_WORK_DIR=order['resources'], CFY_RESOURCES_ROOT=order['resources'],
        MANAGER_FILE_SERVER_ROOT=order['resources'],
        MANAGER_FILE_SERVER_URL='https://{}/resources'.format(transport.HOST))


def workdir(tenant, deployment):
    return os.path.join(os.environ['CFY_RESOURCES_ROOT'], 'deployments', tenant, deployment)


@fits('requests.sessions')
def reach_the_manager(sessions):
    get_adapter = sessions.Session.get_adapter

    def get_own_adapter(session, url):
        return transport.current if urllib.parse.urlsplit(url).hostname == transport.HOST else get_adapter(session, url)
    sessions.Session.get_adapter = get_own_adapter


@fits('cloudify.utils')
def find_the_environment(utils):
    utils.plugin_prefix = lambda *_, **__: sys.prefix


@fits('cloudify.manager')
def find_the_workdir(manager):
    manager._get_workdir_path = lambda deployment_id, tenant: workdir(tenant, deployment_id)


@fits('cloudify_common_sdk.utils')
def find_the_workdir_for_plugins(utils):
    def get_deployment_dir(deployment_name=None, deployment_id=None):
        from cloudify.utils import _get_current_context
        ctx = _get_current_context()
        wanted = deployment_name or deployment_id
        if wanted not in (ctx.deployment.id, ctx.deployment.display_name):
            raise utils.SDKNonRecoverableError(
                'cfy-go gives an operation the working folder of its own deployment, and not that of ' + wanted)
        return workdir(ctx.tenant_name, ctx.deployment.id)
    utils.get_deployment_dir = get_deployment_dir


def download_blueprint(blueprint_id):
    """Returns a new folder with a blueprint's files, which Cloudify's manager has on its disk."""
    zipped = transport.current.link.fetch('/api/v3.1/blueprints/{}/archive'.format(urllib.parse.quote(blueprint_id)))
    folder = tempfile.mkdtemp()
    zipfile.ZipFile(io.BytesIO(zipped.body)).extractall(folder)
    return os.path.join(folder, blueprint_id)


@fits('cloudify_common_sdk.utils')
def find_the_blueprint_for_plugins(utils):
    utils.get_blueprint_dir = download_blueprint


class BlueprintPath(str):
    """Stands for a template of the paths that blueprints' files have on Cloudify's manager."""

    def format(self, blueprint, relative_path, **_):
        return os.path.join(download_blueprint(blueprint), relative_path)


@fits('cloudify_ansible.constants')
@fits('cloudify_docker.constants')
def find_the_playbooks(constants):
    constants.BP_INCLUDES_PATH = BlueprintPath()


@fits('cloudify.context')
def install_our_agent(context):
    def init_script(agent, agent_config=None):
        from cloudify.exceptions import NonRecoverableError
        if agent_config:
            raise NonRecoverableError("cfy-go takes an agent's settings from its node, and not from init_script")
        return transport.current.link.fetch('/cfy-go/init-script').body.decode() or None
    if hasattr(context, 'CloudifyAgentContext'):
        context.CloudifyAgentContext.init_script = init_script
