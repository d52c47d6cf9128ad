// Numbers and times as people read them. Dates are in the browser's language and time zone.

const DATE_TIME = new Intl.DateTimeFormat([], { dateStyle: "medium", timeStyle: "medium" });
const TIME = new Intl.DateTimeFormat([], { timeStyle: "medium" });

/** A Unix time; today's date is left out. */
export function moment(seconds) {
  const date = new Date(1000 * seconds);
  return (date.toDateString() === new Date().toDateString() ? TIME : DATE_TIME).format(date);
}

export const dateAndTime = (seconds) => DATE_TIME.format(1000 * seconds);

/** Seconds into a recording, as `1:05` or `2:01:05`. */
export function clock(seconds) {
  const [hours, minutes, rest] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(
    Math.floor,
  );
  const two = (value) => String(value).padStart(2, "0");
  return hours ? `${hours}:${two(minutes)}:${two(rest)}` : `${minutes}:${two(rest)}`;
}

export function duration(seconds) {
  if (seconds < 100) return `${Math.max(1, Math.round(seconds))} s`;
  return seconds < 6000 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
}

/** Never 100: no match is certain. */
export const percent = (share) => `${Math.min(99, Math.round(100 * share))}%`;

export const count = (number, one, many = `${one}s`) =>
  `${number.toLocaleString()} ${number === 1 ? one : many}`;

export const personName = (id, name) => name || `Person ${id}`;
