// Calls to the server. The address is relative, so it carries the page's secret.

/** Goes with each call: the revision that the page shows. */
export const caller = { revision: 0 };

/** `kind` is the name of the server's exception, or "Unreachable". */
export class Refusal extends Error {
  constructor(kind, message) {
    super(message);
    this.kind = kind;
  }
}

export async function call(name, parameters = {}) {
  const body = JSON.stringify({ ...caller, ...parameters });
  const response = await fetch(`api/${name}`, { method: "POST", body }).catch(() => null);
  const answer = await response?.json().catch(() => undefined);
  if (answer === undefined) {
    const cause = response ? `has failed (status ${response.status})` : "does not answer";
    throw new Refusal("Unreachable", `rcnnparse review ${cause}.`);
  }
  if (!response.ok) throw new Refusal(answer.kind, answer.message);
  return answer;
}
