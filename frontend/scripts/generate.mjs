// Writes the two generated files that tsc needs: the route tree, and the API's types from the server's OpenAPI schema.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { Generator, getConfig } from "@tanstack/router-generator";
// It needs TypeScript 5's compiler API, so `typescript` stays at that, and the checker is installed as `tsc`.
import openapiTS, { astToString } from "openapi-typescript";

await new Generator({ config: getConfig({ target: "react" }), root: process.cwd() }).run();

const python = process.env.PYTHON ?? resolve("../.venv/bin/python");
const schema = execFileSync(python, ["../manage.py", "spectacular", "--format", "openapi-json"], { maxBuffer: 2 ** 26 });
writeFileSync("src/api/schema.gen.ts", astToString(await openapiTS(JSON.parse(schema))));
