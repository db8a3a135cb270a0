/** Customers type codes in either case, with or without the printed dashes. */
export function canonical(code) {
  return code.replace(/[\s-]/g, "").toUpperCase();
}
