// Sample data, made up on the spot and the same every time.

const TURN = 2 * Math.PI;

function seededRandom() {
  let state = 1;
  const uniform = () => (state = (state * 48271) % 2147483647) / 2147483647;
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(TURN * uniform());
  return { uniform, normal };
}

const times = (length, make) => Array.from({ length }, (_, index) => make(index));

/** Each row ends in its label. `sketch` places a row within ±0.5, for a thumbnail. */
export const SAMPLES = [
  {
    name: "Blobs",
    file: "blobs.csv",
    about: "Five groups in ten dimensions",
    header: [...times(10, (index) => `x${index + 1}`), "label"],
    make({ normal }) {
      const centres = times(5, (group) => [
        7 * Math.cos((TURN * group) / 5),
        5 * Math.sin((TURN * group) / 5),
        ...times(8, () => 2 * normal()),
      ]);
      return times(1000, (row) => [...centres[row % 5].map((x) => x + normal()), "ABCDE"[row % 5]]);
    },
    sketch: ([x, y]) => [x / 20, y / 16],
  },
  {
    name: "Swiss roll",
    file: "swiss-roll.csv",
    about: "A flat sheet, rolled up in 3-D",
    header: ["x", "y", "z", "label"],
    make: ({ uniform, normal }) =>
      times(1500, () => {
        const along = uniform();
        const angle = TURN * (0.75 + 1.5 * along);
        const radius = angle + 0.25 * normal();
        const turn = `part ${1 + Math.floor(5 * along)}`;
        return [radius * Math.cos(angle), 15 * uniform(), radius * Math.sin(angle), turn];
      }),
    sketch: ([x, , z]) => [(x - 1.5) / 28, (z - 1.5) / 28],
  },
  {
    name: "Rings",
    file: "rings.csv",
    about: "Classes that no straight line splits",
    header: ["x", "y", "label"],
    make: ({ uniform, normal }) =>
      times(900, (row) => {
        const angle = TURN * uniform();
        const radius = 1 + 2 * (row % 3) + 0.18 * normal();
        return [
          radius * Math.cos(angle),
          radius * Math.sin(angle),
          ["inner", "middle", "outer"][row % 3],
        ];
      }),
    sketch: ([x, y]) => [x / 11.5, y / 11.5],
  },
];

export const rowsOf = (sample) => sample.make(seededRandom());

export function fileOf(sample) {
  const cell = (value) => (typeof value === "number" ? value.toFixed(4) : value);
  const lines = [sample.header, ...rowsOf(sample)].map((row) => `${row.map(cell).join(",")}\n`);
  return new File(lines, sample.file, { type: "text/csv" });
}
