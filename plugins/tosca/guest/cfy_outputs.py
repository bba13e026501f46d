"""An Ansible callback that keeps what a playbook has given to set_stats."""
import json
import os

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = 'aggregate'
    CALLBACK_NAME = 'cfy_outputs'

    def v2_playbook_on_stats(self, stats):
        outputs = {}
        for given in stats.custom.values():
            outputs.update(given)
        with open(os.environ['CFY_OUTPUTS'], 'w') as sink:
            json.dump(outputs, sink, default=str)
