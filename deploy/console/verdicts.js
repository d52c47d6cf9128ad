// What the user has said of one search's candidates, kept on the server as labels.

import { post } from "./api.js";

export class Verdicts {
  /** {track, same}, in the order given. */
  list = [];
  #probeTrack;
  #edits = new Map();

  /** A photo has no `probeTrack`. Its labels refer to the first confirmed track. */
  constructor(probeTrack) {
    this.#probeTrack = probeTrack;
  }

  ids(same) {
    return this.list.filter((verdict) => verdict.same === same).map(({ track }) => track.id);
  }

  give(track, same) {
    return this.#change([...this.list, { track, same }]);
  }

  withdraw(verdict) {
    return this.#change(this.list.filter((other) => other !== verdict));
  }

  /** Undo the labels that `list` no longer implies, and add those that it newly does. */
  async #change(list) {
    const a = this.#probeTrack ?? list.find(({ same }) => same)?.track.id;
    const labels = list
      .filter(({ track }) => a !== undefined && track.id !== a)
      .map(({ track, same }) => JSON.stringify({ a, b: track.id, same }));
    for (const [label, edit] of [...this.#edits].reverse()) {
      if (labels.includes(label)) continue;
      await post(`edits/${edit}/undo`);
      this.#edits.delete(label);
    }
    for (const label of labels.filter((label) => !this.#edits.has(label))) {
      this.#edits.set(label, (await post("labels", JSON.parse(label))).edit);
    }
    this.list = list;
  }
}
