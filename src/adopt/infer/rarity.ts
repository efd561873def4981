/** A value of another type or format is seldom meant. */
const ODD_SHARE = 0.05;
/** A missing value often is. */
export const MISSING_SHARE = 0.02;

/** Whether `count` of `total` are so few that they are mistakes. The share falls as the history grows. */
export function isRare(count: number, total: number, share = ODD_SHARE): boolean {
  return count <= Math.min(total * share, Math.sqrt(total));
}

/** Whether something holds for all of `total`, but for a rare few. */
export function isUsual(count: number, total: number): boolean {
  return count > 0 && isRare(total - count, total);
}
