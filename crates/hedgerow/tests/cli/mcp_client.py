"""Lists and calls hedgerow's tools with the official MCP client, and prints what came back.

Usage: mcp_client.py BINARY none|yes|no CALLS, where CALLS is a JSON list of [tool, arguments].
"""

import asyncio
import json
import os
import sys

from mcp import ClientSession, StdioServerParameters, types
from mcp.client.stdio import stdio_client


async def main(binary: str, answer: str, calls: str) -> None:
    questions: list[str] = []

    async def elicit(context: object, params: types.ElicitRequestParams) -> types.ElicitResult:
        questions.append(params.message)
        return types.ElicitResult(action="accept", content={"confirm": answer == "yes"})

    server = StdioServerParameters(command=binary, args=["mcp"], env=dict(os.environ))
    callback = None if answer == "none" else elicit
    async with stdio_client(server) as (read, write), ClientSession(read, write, elicitation_callback=callback) as client:
        await client.initialize()
        tools = [tool.name for tool in (await client.list_tools()).tools]
        results = [(await client.call_tool(*call)).model_dump(mode="json") for call in json.loads(calls)]
    print(json.dumps({"tools": tools, "results": results, "questions": questions}))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
