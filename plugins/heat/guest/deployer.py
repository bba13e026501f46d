"""Runs a server's software deployments where there is no os-collect-config.

A result is on disk before it is sent, and is sent until it is taken. So a
deployment runs again only if it was cut off.
"""
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request

ROOT = sys.argv[1] if len(sys.argv) > 1 else "/"
# These are where os-collect-config's hooks look too, so either may take over.
DONE = os.path.join(ROOT, "var/lib/heat-config/deployed")
HOOKS = [os.path.join(ROOT, path) for path in ("var/lib/heat-config/hooks", "usr/libexec/heat-config/hooks")]
KEPT_BYTES = 256 * 1024
opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def save(path, text, mode=0o600):
    with open(os.open(path + ".new", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb") as file:
        file.write(text.encode())
        file.flush()
        os.fsync(file)
    os.rename(path + ".new", path)


def tail(file):
    file.seek(max(file.seek(0, os.SEEK_END) - KEPT_BYTES, 0))
    return file.read().decode(errors="replace")


def run_script(config, base):
    env = {key.encode(): text.encode() for key, text in dict(os.environ, heat_outputs_path=base).items()}
    env.setdefault(b"HOME", b"/root")
    for item in config["inputs"]:
        value = "" if item.get("value") is None else item["value"]
        env[item["name"].encode()] = (json.dumps(value) if isinstance(value, (dict, list)) else str(value)).encode()
    save(base, config["config"], 0o700)
    command = [base] if config["config"].startswith("#!") else ["/bin/sh", base]
    # Files, as a daemon that the script starts would hold pipes open.
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        code = subprocess.call(command, env=env, stdin=subprocess.DEVNULL, stdout=out, stderr=err)
        result = {"deploy_status_code": code, "deploy_stdout": tail(out), "deploy_stderr": tail(err)}
    for output in config["outputs"]:
        if os.path.exists(base + "." + output["name"]):
            with open(base + "." + output["name"], "rb") as file:
                result[output["name"]] = tail(file)
    return result


def run(config, inputs, base):
    if config["group"] == "component":
        for part in config["config"]["configs"]:
            if inputs["deploy_action"] in part["actions"]:
                config = dict(config, group=part["tool"], config=part.get("config", ""))
                break
    for hook in (os.path.join(folder, os.path.basename(config["group"])) for folder in HOOKS):
        if os.path.isfile(hook):
            return json.loads(subprocess.check_output([hook], input=json.dumps(config).encode()).decode())
    if config["group"] != "script":
        raise LookupError("the server has no hook for the group " + config["group"])
    return run_script(config, base)


def deploy(config):
    base = os.path.join(DONE, config["id"])
    if os.path.exists(base + ".json"):
        return False
    inputs = {item["name"]: item.get("value") for item in config["inputs"]}
    if not os.path.exists(base + ".notify.json"):
        try:
            result = run(config, inputs, base)
        except Exception as error:
            result = {"deploy_status_code": 1, "deploy_stdout": "", "deploy_stderr": str(error)}
        save(base + ".notify.json", json.dumps(result))
    if "deploy_signal_id" in inputs:
        with open(base + ".notify.json", "rb") as file:
            opener.open(inputs["deploy_signal_id"], file.read(), timeout=60).close()
    save(base + ".json", json.dumps(config))
    return True


def main():
    with open(os.path.join(ROOT, "var/lib/heat-cfntools/cfn-init-data")) as file:
        url = json.load(file)["os-collect-config"]["request"]["metadata_url"]
    os.makedirs(DONE, 0o700, exist_ok=True)
    active = time.monotonic()
    while ROOT != "/" or not shutil.which("os-collect-config"):
        try:
            with opener.open(url, timeout=60) as reply:
                configs = json.loads(reply.read().decode())["deployments"]
            for config in configs:
                if deploy(config):
                    active = time.monotonic()
        except (OSError, ValueError) as error:
            print(error, file=sys.stderr, flush=True)
        time.sleep(min(0.5 + (time.monotonic() - active) / 20, 15))


main()
