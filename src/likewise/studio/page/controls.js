// The controls for a task's options.

export const element = (tag, properties = {}, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};

export function control(name, spec, value, onChange) {
  if (spec.choices) {
    const options = Object.entries(spec.choices).map(([key, text]) => element("option", { value: key }, text));
    const select = element("select", { name, onchange: () => onChange(select.value) }, ...options);
    select.value = value;
    return element("label", {}, spec.label, select);
  }
  if (typeof spec.value === "boolean") {
    const box = element("input", { name, type: "checkbox", checked: value, onchange: () => onChange(box.checked) });
    return element("label", {}, box, spec.label);
  }
  const input = element("input", { name, type: spec.step ? "range" : "number", min: spec.min, max: spec.max, step: spec.step ?? 1, value });
  if (!spec.step) {
    input.required = true;
    input.onchange = () => input.reportValidity() && onChange(input.valueAsNumber);
    return element("label", {}, spec.label, input);
  }
  const shown = element("output", { value });
  input.oninput = () => onChange((shown.value = input.valueAsNumber));
  return element("label", {}, spec.label, input, shown);
}

const STAGES = {
  compiling: "Compiling for this processor. It takes a few seconds, the first time only.",
  downloading: "Downloading the model (88 MB), the first time only.",
};

export const describeStage = (stage) => STAGES[stage] ?? `${stage[0].toUpperCase()}${stage.slice(1)}…`;

export function say(line, text, bad = false) {
  line.textContent = text;
  line.classList.toggle("bad", bad);
}
