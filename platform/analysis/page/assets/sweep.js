'use strict';

const FIRST_DESIGNS = 100;
const LISTED_NOTICES = 4;
// An axis spans at least this share of its values, so that near-equal designs look it.
const LEAST_AXIS_SHARE = 0.1;

/** @param {string} text @param {string} unit @param {number[]} values */
function designAxis(text, unit, values) {
  const low = values.reduce((a, b) => Math.min(a, b));
  const high = values.reduce((a, b) => Math.max(a, b));
  const half = Math.max(1.1 * (high - low), LEAST_AXIS_SHARE * high) / 2;
  return {
    title: {display: true, text},
    suggestedMin: Math.max((low + high) / 2 - half, 0), suggestedMax: (low + high) / 2 + half,
    ticks: {callback: (/** @type {string|number} */ value) => scaled(Number(value), unit, 4)},
  };
}

/** @param {SweepData} sweep @param {SweepPoint[]} front @param {SweepPoint[]} rest */
function plotDesigns(sweep, front, rest) {
  /** @param {SweepPoint} point */
  const place = (point) => ({x: point.time_us / 1e6, y: point.energy_uj / 1e6});
  const places = [...front, ...rest].map(place);
  const colour = colourOf('mxu');
  new Chart('designs', {
    type: 'scatter',
    data: {
      datasets: [
        {data: front.map(place), showLine: true, pointRadius: 5, borderWidth: 1.5,
          borderColor: colour, backgroundColor: colour},
        {data: rest.map(place), pointRadius: 4, backgroundColor: faded(colourOf('scalar'), 0.5)},
      ],
    },
    options: {
      scales: {
        x: designAxis('Time', 's', places.map(({x}) => x)),
        y: designAxis('Energy', 'J', places.map(({y}) => y)),
      },
      plugins: {
        tooltip: {
          callbacks: {
            label(item) {
              const point = [front, rest][item.datasetIndex][item.dataIndex];
              return [...point.values.map((value, i) => `${sweep.axes[i]} = ${value}`),
                `${microseconds(point.time_us, 4)}, ${scaled(point.energy_uj / 1e6, 'J', 4)}`];
            },
          },
        },
      },
    },
  });
}

/**
 * Each with how often it comes, the commonest first.
 * @param {string[]} texts
 */
function tally(texts) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const text of texts) counts.set(text, (counts.get(text) || 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1]);
}

/** @param {SweepPoint[]} points */
function listNotices(points) {
  /** @param {string} style @param {string[]} texts */
  const list = (style, texts) => {
    const lines = tally(texts).map(
      ([text, count]) => `On ${count} of ${points.length} points: ${text}`);
    const unlisted = lines.splice(LISTED_NOTICES).length;
    if (unlisted > 0) lines.push(`And ${unlisted} more in sweep.csv`);
    byId('notices').append(...lines.map((line) => element('li', style, line)));
  };
  // Otherwise the designs that ran come first, and the table gives each cause.
  if (points.every(({error}) => error)) list('bad', points.map(({error}) => error));
  list('', points.flatMap(({notices}) => notices));
}

/** @param {SweepData} sweep */
function listDesigns({axes, points}) {
  /** @type {Column<SweepPoint>[]} */
  const columns = [
    ...axes.map((title, i) => {
      const isText = points.some(({values}) => isNaN(Number(values[i])));
      /** @param {SweepPoint} point */
      const key = ({values}) => isText ? values[i] : Number(values[i]);
      return {title, isText, key, cell: (/** @type {SweepPoint} */ {values}) => [values[i]]};
    }),
    {
      title: 'Time', key: ({error, time_us: us}) => error ? Infinity : us,
      cell: ({time_us: us}) => [microseconds(us, 4)],
      remark: ({error}) => error && `failed: ${error}`,
    },
    numericColumn('Energy', (point) => point.energy_uj, (uj) => scaled(uj / 1e6, 'J', 4)),
    numericColumn('Power a chip', (point) => point.mean_power_w, (watts) => scaled(watts, 'W')),
    numericColumn('MXUs busy', (point) => point.mxu_utilisation, percent),
    numericColumn('HBM busy', (point) => point.hbm_utilisation, percent),
    {
      title: 'Outcome', isText: true, key: ({pareto, error}) => Number(!pareto) + error,
      cell: ({pareto}) => pareto ? [dot(colourOf('mxu')), 'Pareto front']
        : [element('span', 'soft', 'beaten')],
    },
  ];
  new SortedTable('designs-table', points, columns,
    {sorted: axes.length, descending: false, rows: FIRST_DESIGNS});
}

/** @param {number} front @param {number} ran @param {number} failed */
function sweepVerdict(front, ran, failed) {
  if (ran === 0) return failed === 1 ? 'The one design failed.' : `All ${failed} designs failed.`;
  const opening =
    ran === 1 ? 'One design ran' : `The Pareto front holds ${front} of ${ran} designs`;
  return opening + (failed ? `; ${failed} more failed.` : '.');
}

/** @param {SweepData} sweep */
function showSweep(sweep) {
  const ran = sweep.points.filter((point) => !point.error);
  const front = ran.filter((point) => point.pareto).sort((a, b) => a.time_us - b.time_us);
  byId('run').append(sweep.program);
  byId('verdict').append(sweepVerdict(front.length, ran.length, sweep.points.length - ran.length));
  listNotices(sweep.points);
  listDesigns(sweep);
  byId('plot-section').hidden = ran.length === 0;
  if (ran.length > 0) plotDesigns(sweep, front, ran.filter((point) => !point.pareto));
}

showSweep(JSON.parse(byId('data').textContent || ''));
