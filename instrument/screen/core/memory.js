// What outlasts a reload, but not the browser: it may name a patient.

export function remembered(name, initial) {
  return {
    get: () => JSON.parse(sessionStorage.getItem(name)) ?? initial,
    set: (value) => sessionStorage.setItem(name, JSON.stringify(value)),
  };
}

export const lastOperator = remembered("operator", null);
