import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";

export function variable(name: string): string | undefined {
  return process.env[name] || undefined;
}

export function dataFolder(): string {
  if (process.platform === "win32") return variable("LOCALAPPDATA") ?? join(homedir(), "AppData/Local");
  if (process.platform === "darwin") return join(homedir(), "Library/Application Support");
  const named = variable("XDG_DATA_HOME");
  return named && isAbsolute(named) ? named : join(homedir(), ".local/share");
}
