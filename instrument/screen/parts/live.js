// A picture that keeps itself fresh. The next is asked for only once the last is shown.
import { h, pause } from "../core/dom.js";

const PERIOD_MS = 70;
const RETRY_MS = 400;

/** `take()` gives a JPEG, or null while there is no new one. If it fails, the picture goes. */
export function livePicture(take, signal, waiting) {
  const canvas = h("canvas", { role: "img", "aria-label": "Live picture", hidden: true });
  const words = h("p", waiting);

  async function next() {
    const jpeg = await take();
    if (!jpeg) return;
    const picture = await createImageBitmap(jpeg);
    Object.assign(canvas, { width: picture.width, height: picture.height });
    canvas.getContext("bitmaprenderer").transferFromImageBitmap(picture);
    [canvas.hidden, words.hidden] = [false, true];
  }

  (async () => {
    while (!signal.aborted) {
      await Promise.all([pause(PERIOD_MS), next()]).catch((error) => {
        [canvas.hidden, words.hidden, words.textContent] = [true, false, error.message];
        return pause(RETRY_MS);
      });
    }
  })();
  return h(".viewer", canvas, words);
}
