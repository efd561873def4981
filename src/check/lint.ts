import { schemaFormat } from "../formats/index.js";
import type { Contract } from "../model/contract.js";
import type { Finding } from "../model/finding.js";
import { lintAnnotations } from "../semantics/lint.js";

/** Every `schema/` error and warning of one contract. */
export async function lint(contract: Contract): Promise<Finding[]> {
  const findings = [...(await schemaFormat(contract.format)).lint(contract), ...(await lintAnnotations(contract))];
  return [...new Map(findings.map((found) => [found.id, found])).values()];
}
