"""A network camera on loopback: serves numbered JPEG files as H.264 to admin:hunter2, and prints its port.

usage: rtsp_camera.py PATTERN PORT
"""

import sys

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtspServer

Gst.init(None)
factory = GstRtspServer.RTSPMediaFactory()
factory.set_launch(
    f"( multifilesrc location={sys.argv[1]} loop=true caps=image/jpeg,framerate=10/1 ! jpegdec"
    " ! x264enc tune=zerolatency key-int-max=5 ! rtph264pay name=pay0 config-interval=1 )"
)
permissions = GstRtspServer.RTSPPermissions()
for permission in ("media.factory.access", "media.factory.construct"):
    permissions.add_permission_for_role("viewer", permission, True)
factory.set_permissions(permissions)

token = GstRtspServer.RTSPToken()
token.set_string("media.factory.role", "viewer")
auth = GstRtspServer.RTSPAuth()
auth.add_basic(GstRtspServer.RTSPAuth.make_basic("admin", "hunter2"), token)

server = GstRtspServer.RTSPServer(address="127.0.0.1", service=sys.argv[2])
server.set_auth(auth)
server.get_mount_points().add_factory("/road", factory)
server.attach(None)
print(server.get_bound_port(), flush=True)
GLib.MainLoop().run()
