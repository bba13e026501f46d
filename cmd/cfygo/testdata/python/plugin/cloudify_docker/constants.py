BP_INCLUDES_PATH = '/opt/manager/resources/blueprints/{tenant}/{blueprint}/{relative_path}'
