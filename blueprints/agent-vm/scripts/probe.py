import getpass
import socket

from cloudify import ctx

ctx.instance.runtime_properties['login'] = '%s@%s' % (getpass.getuser(), socket.gethostname())
ctx.logger.info('running on %s', ctx.instance.host_ip)
