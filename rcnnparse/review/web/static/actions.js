// Actions run one at a time, in order.

/** Set by main.js, so that no module need import one that imports it. */
export const hooks = { whenIdle: null, whenRefused: null, whenSelected: null };

let queue = Promise.resolve();
let waiting = 0;

export const isBusy = () => waiting > 0;

export function run(action) {
  waiting += 1;
  document.body.ariaBusy = "true";
  queue = queue
    .then(action)
    .catch((error) => hooks.whenRefused(error, action))
    .catch(reportError)
    .finally(() => {
      if (--waiting === 0) hooks.whenIdle();
      document.body.ariaBusy = String(isBusy());
    });
}
