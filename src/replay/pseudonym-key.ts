import { randomBytes } from "node:crypto";
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve, sep } from "node:path";
import { InputError, messageOf } from "../model/input-error.js";

const VARIABLE = "OUTBOX_SCHEMA_KEY";
const MIN_LENGTH = 16;
const SET_IT = `Set ${VARIABLE} to a secret that your team shares, such as the output of \`openssl rand -hex 32\`.`;

function workTreeOf(root: string): string {
  for (let folder = root; folder !== dirname(folder); folder = dirname(folder))
    if (existsSync(join(folder, ".git"))) return folder;
  return root;
}

function createOnce(file: string): void {
  const temporary = `${file}.${process.pid}.tmp`;
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(temporary, `${randomBytes(32).toString("hex")}\n`, { mode: 0o600 });
  try {
    // Unlike a rename, a link never replaces the key that another run has just made.
    linkSync(temporary, file);
  } catch (error) {
    if (!existsSync(file)) throw error;
  } finally {
    rmSync(temporary);
  }
}

function keyInFile(root: string): string {
  const file = resolve(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "outbox-schema", "pseudonym.key");
  if (file.startsWith(workTreeOf(root) + sep))
    throw new InputError("the pseudonym key would be inside the work tree, where it could be committed.", {
      file,
      fix: SET_IT,
    });
  try {
    if (!existsSync(file)) createOnce(file);
    return readFileSync(file, "utf8");
  } catch (cause) {
    throw new InputError(`cannot keep the pseudonym key here: ${messageOf(cause)}`, { file, fix: SET_IT, cause });
  }
}

/** The key from the environment, or else the user's own, which is made on first use. */
export function loadKey(root: string): string {
  const key = (process.env[VARIABLE] || keyInFile(root)).trim();
  if (key.length >= MIN_LENGTH) return key;
  throw new InputError(`the pseudonym key has fewer than ${MIN_LENGTH} characters, so it could be guessed.`, {
    fix: SET_IT,
  });
}
