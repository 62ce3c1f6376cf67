"""One call to a server by its makers' client, as a program: a job on stdin, an answer on stdout.

That client cannot be interrupted, follows redirects and proxies, and reads replies of any size. In
a process of its own it can be killed, and its `urllib` can be held to one address and one size.
"""

import io
import json
import sys
import urllib.request
from http.client import HTTPResponse
from typing import Any
from urllib.response import addinfourl

# Ten seconds of a skeleton with fingers are under 1 MiB.
_MOST_BYTES = 16 * 2**20


class _Bounded(urllib.request.HTTPErrorProcessor):
    def http_response(self, request: urllib.request.Request, response: HTTPResponse) -> Any:
        if 300 <= response.status < 400:
            raise ValueError("it points to another address, which is not followed")
        if len(body := response.read(_MOST_BYTES + 1)) > _MOST_BYTES:
            raise ValueError(f"its reply is over {_MOST_BYTES >> 20} MiB")
        read: Any = addinfourl(io.BytesIO(body), response.headers, response.url, response.status)
        read.msg = response.reason
        return super().http_response(request, read)

    https_response = http_response


def _answer(job: dict[str, Any]) -> Any:
    from motionmcp import client

    urllib.request.install_opener(
        urllib.request.build_opener(urllib.request.ProxyHandler({}), _Bounded)
    )
    link = {"timeout": job["seconds"], "access_token": job["token"]}
    if (request := job["request"]) is None:
        return client.get_capabilities(job["url"], **link)
    document = client.generate(job["url"], request, **link)
    # The parser makes arrays as large as the document says that they are.
    frames = document["extensions"]["MMCP_motion"]["samples"][0]["num_frames"]
    if frames != (wanted := sum(each["duration_frames"] for each in request["segments"])):
        raise ValueError(f"its motion has {frames} frames, not {wanted}")
    channels = [len(each["channels"]) for each in document["animations"]]
    if len(channels) != 1 or channels[0] > 3 * len(request["skeleton"]["joints"]):
        raise ValueError("its reply holds more than the one motion that was asked for")
    motion = client.parse_gltf(document)
    arrays = {name: motion[name].tolist() for name in ("local_rot_mats", "local_translations")}
    return {"joint_names": motion["joint_names"], **arrays}


if __name__ == "__main__":
    try:
        json.dump({"answer": _answer(json.load(sys.stdin))}, sys.stdout)
    except (RuntimeError, ValueError) as error:
        json.dump({"error": str(error)}, sys.stdout)
    except (LookupError, TypeError, AttributeError) as error:
        json.dump({"error": f"its reply is not MotionMCP's ({error!r})"}, sys.stdout)
