// Paths in a project: relative, with forward slashes, and "" for its top.

export function isInside(folder: string, path: string): boolean {
  return folder === "" || path === folder || path.startsWith(`${folder}/`);
}

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}
