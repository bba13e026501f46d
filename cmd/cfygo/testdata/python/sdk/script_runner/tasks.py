from cloudify.manager import download


def execute_workflow(ctx, script_path, **_):
    exec(download('GET', '/resources/blueprints/{}/{}/{}'.format(ctx.tenant_name, ctx.blueprint.id, script_path)), {})
