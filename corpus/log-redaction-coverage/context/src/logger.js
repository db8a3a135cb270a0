const LEVELS = { debug: 10, info: 20, warn: 30 };

export function createLogger({ write, level = "info" }) {
  const at = (name) => (message, fields) => {
    if (LEVELS[name] >= LEVELS[level]) write(JSON.stringify({ level: name, message, ...fields }));
  };
  return { debug: at("debug"), info: at("info"), warn: at("warn") };
}
