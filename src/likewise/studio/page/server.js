// Talking to the server. Every address is relative, and so begins with this run's token.

const TAB = crypto.randomUUID();

async function ask(address, options) {
  let response;
  try {
    response = await fetch(address, options);
  } catch (error) {
    throw error.name === "AbortError" ? error : new Error("The studio has stopped. Start it again with `likewise studio`.");
  }
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(Array.isArray(detail) ? `${detail[0].loc.at(-1)}: ${detail[0].msg}` : detail ?? "That did not work.");
}

export async function upload(file) {
  return (await ask(`files?name=${encodeURIComponent(file.name)}`, { method: "POST", body: file })).json();
}

export async function picture(id) {
  const response = await ask(`files/${id}/preview`);
  return { bitmap: await createImageBitmap(await response.blob()), size: response.headers.get("X-Size") };
}

/** The frames of a render or an export, as they arrive. */
export async function* frames(kind, order, signal) {
  const body = JSON.stringify({ tab: TAB, ...order });
  const response = await ask(kind, { method: "POST", headers: { "Content-Type": "application/json" }, body, signal });
  const reader = response.body.getReader();
  let rest = new Uint8Array();
  const take = async (length) => {
    const bytes = new Uint8Array(length);
    for (let filled = 0; filled < length; ) {
      if (!rest.length) rest = (await reader.read()).value;
      if (!rest) return null;
      const part = rest.subarray(0, length - filled);
      bytes.set(part, filled);
      filled += part.length;
      rest = rest.subarray(part.length);
    }
    return bytes;
  };
  for (let lengths; (lengths = await take(8)); ) {
    const view = new DataView(lengths.buffer);
    const head = JSON.parse(new TextDecoder().decode(await take(view.getUint32(0))));
    yield { ...head, data: await take(view.getUint32(4)) };
  }
}
