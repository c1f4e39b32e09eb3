'use strict';

/** @param {SweepData} sweep @param {SweepPoint[]} front @param {SweepPoint[]} rest */
function plotDesigns(sweep, front, rest) {
  /** @param {SweepPoint} point */
  const place = (point) => ({x: point.time_us / 1e6, y: point.energy_uj / 1e6});
  /** @param {string} text @param {string} unit */
  const axis = (text, unit) => ({
    title: {display: true, text}, grace: '5%',
    ticks: {callback: (/** @type {string|number} */ value) => scaled(Number(value), unit)},
  });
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
      scales: {x: axis('Time', 's'), y: axis('Energy', 'J')},
      plugins: {
        tooltip: {
          callbacks: {
            label: (item) => [front, rest][item.datasetIndex][item.dataIndex].values.map(
              (value, i) => `${sweep.axes[i]} = ${value}`),
          },
        },
      },
    },
  });
}

/** @param {SweepPoint[]} points */
function listNotices(points) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const notice of points.flatMap((point) => point.notices)) {
    counts.set(notice, (counts.get(notice) || 0) + 1);
  }
  for (const [notice, count] of counts) {
    byId('notices').append(element('li', '', `On ${count} of ${points.length} points: ${notice}`));
  }
}

/** @param {SweepData} sweep */
function showSweep(sweep) {
  const ran = sweep.points.filter((point) => !point.error);
  const front = ran.filter((point) => point.pareto).sort((a, b) => a.time_us - b.time_us);
  const failed = sweep.points.length - ran.length;
  byId('run').append(sweep.program);
  byId('verdict').append(`The Pareto front holds ${front.length} of ${ran.length} designs` +
    (failed ? `; ${failed} more failed.` : '.'));
  listNotices(sweep.points);
  /** @param {string} tag @param {string[]} cells */
  const addRow = (tag, cells) => byId('front').append(
    element('tr', '', ...cells.map((cell) => element(tag, '', cell))));
  addRow('th', [...sweep.axes, 'Time', 'Energy', 'Power a chip', 'MXUs busy', 'HBM busy']);
  for (const point of front) {
    addRow('td', [...point.values, scaled(point.time_us / 1e6, 's'),
      scaled(point.energy_uj / 1e6, 'J'), scaled(point.mean_power_w, 'W'),
      percent(point.mxu_utilisation), percent(point.hbm_utilisation)]);
  }
  plotDesigns(sweep, front, ran.filter((point) => !point.pareto));
}

showSweep(JSON.parse(byId('data').textContent || ''));
