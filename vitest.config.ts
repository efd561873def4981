import { defineConfig } from "vitest/config";

export default defineConfig({
  // Many tests start the built CLI, a compiler or a server, which is slow on a busy CI machine.
  test: { include: ["test/**/*.test.ts"], testTimeout: 120_000, hookTimeout: 120_000 },
});
