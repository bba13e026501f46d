#part-handler
import os


def list_types():
    return ["text/x-cfninitdata"]


def handle_part(data, content_type, name, content):
    if content_type in ("__begin__", "__end__"):
        return
    if not isinstance(content, bytes):
        content = content.encode("utf-8")
    for folder in ("/var/lib/heat-cfntools", "/var/lib/cloud/data"):
        if not os.path.isdir(folder):
            os.makedirs(folder, 0o700)
        path = os.path.join(folder, os.path.basename(name))
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o700), "wb") as file:
            file.write(content)
