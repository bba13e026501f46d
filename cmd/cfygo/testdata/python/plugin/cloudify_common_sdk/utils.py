def get_blueprint_dir(blueprint_id):
    return '/opt/manager/resources/blueprints/default_tenant/' + blueprint_id
