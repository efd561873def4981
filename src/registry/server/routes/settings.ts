import type { FastifyInstance, FastifyRequest } from "fastify";
import * as v from "valibot";
import { errorCodes, levels, modes } from "../../protocol.js";
import type { Store } from "../../store/store.js";
import { RegistryError } from "../errors.js";
import { flag, nameIn, parameter, parsed } from "../requests.js";
import { GLOBAL, levelOf, modeOf, resetLevel, setLevel, setMode } from "../settings.js";

const upper = v.pipe(v.string(), v.toUpperCase());
const level = v.nullish(v.pipe(upper, v.picklist(levels)));
// Confluent's Python client sends a level back under the name that it was read by.
const levelRequest = v.looseObject({ compatibility: level, compatibilityLevel: level });
const modeRequest = v.object({ mode: v.pipe(upper, v.picklist(modes)) });

function scopeIn(request: FastifyRequest): string {
  return parameter(request, "subject") ? nameIn(request) : GLOBAL;
}

export function settingRoutes(app: FastifyInstance, store: Store): void {
  app.get("/config/:subject?", async (request) =>
    levelOf(store.read, scopeIn(request), flag(request, "defaultToGlobal")),
  );
  app.put("/config/:subject?", async (request) => {
    // Schemas are always compared in a normal form, so `normalize` has nothing to change.
    const {
      compatibilityLevel,
      compatibility = compatibilityLevel,
      normalize,
      ...others
    } = parsed(levelRequest, request.body, "level", errorCodes.invalidLevel);
    const unknown = Object.keys(others).find((key) => others[key] !== null && others[key] !== false);
    if (unknown) throw new RegistryError(errorCodes.notPermitted, `This registry has no setting "${unknown}".`);
    if (compatibility)
      return { compatibility, enforcedLevel: await setLevel(store, request.intent, scopeIn(request), compatibility) };
    if (normalize === undefined) throw new RegistryError(errorCodes.invalidLevel, '"compatibility" is missing.');
    return { normalize };
  });
  app.delete("/config/:subject?", async (request) => resetLevel(store, request.intent, scopeIn(request)));

  app.get("/mode/:subject?", async (request) => ({
    mode: await modeOf(store.read, scopeIn(request), flag(request, "defaultToGlobal")),
  }));
  app.put("/mode/:subject?", async (request) => {
    const { mode } = parsed(modeRequest, request.body, "mode", errorCodes.invalidMode);
    await setMode(store, request.intent, scopeIn(request), mode, flag(request, "force"));
    return { mode };
  });
  app.delete("/mode/:subject?", async (request) => ({
    mode: await setMode(store, request.intent, scopeIn(request), undefined, false),
  }));
}
