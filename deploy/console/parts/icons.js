// Line icons on a 24 × 24 grid.

const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

const PATHS = {
  accounts: `${ring(8, 15, 4)}M11 12l9-8M16.5 7l3 3`,
  alert: "M12 4l9 16H3zM12 10v4M12 17v.1",
  audit: "M6 3h12v18H6zM9 8h6M9 12h6M9 16h3",
  cameras: "M3 7h12v11H3zM15 11l6-3v9l-6-3",
  check: "M5 12.5l4.5 4.5L19 7",
  cross: "M6 6l12 12M18 6L6 18",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  gallery: "M4 4h6v7H4zM14 4h6v7h-6zM4 15h6v5H4zM14 15h6v5h-6z",
  labelling: `M4 4h8l9 9-8 8-9-9z${ring(8.5, 8.5, 0.6)}`,
  leave: "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
  logo: `${ring(5.5, 18, 2)}${ring(18.5, 6, 2)}M7.5 18H15a3 3 0 0 0 0-6H9a3 3 0 0 1 0-6h7.5`,
  people: `${ring(12, 8, 4)}M4.5 20a7.5 6 0 0 1 15 0`,
  photo: `M3 5h18v14H3zM3 16l5-5 5 5 3-3 5 5${ring(16, 9, 0.6)}`,
  plus: "M12 5v14M5 12h14",
  search: `${ring(10.5, 10.5, 6.5)}M15.5 15.5L21 21`,
  undo: "M8 5L4 9l4 4M4 9h10a5 5 0 0 1 0 10h-4",
  watches: "M4 17h16l-2-3v-4a6 6 0 0 0-12 0v4zM10 20.5h4",
};

export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag),
  );
  path.setAttribute("d", PATHS[name]);
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  svg.append(path);
  return svg;
}
