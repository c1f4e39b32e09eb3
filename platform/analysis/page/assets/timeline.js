'use strict';
/* exported Timeline */

/**
 * @typedef {{start: number, end: number, busy: number, region: number, text: string,
 *   parts: number, isWait: boolean}} Span
 */
/** @typedef {{x: number[], y: string, span: Span, colour: string}} Bar */

const BARS_A_ROW = 300;
const POINTS_A_LEVEL = 600;
const ROW_PIXELS = 19;
const LABEL_PIXELS = 150;
const LEAST_CYCLES_SHOWN = 20;
const WAIT_OPACITY = 0.3;

/** @param {Spans} data @param {boolean} isWait @returns {Span[]} */
function spansOf({numbers, texts}, isWait) {
  const spans = [];
  for (let i = 0, end = 0; i < numbers.length; i += 6) {
    const [gap, cycles, busy, region, text, parts] = numbers.slice(i, i + 6);
    const start = end + gap;
    end = start + cycles;
    spans.push({start, end, busy, region, text: texts[text], parts, isWait});
  }
  return spans;
}

/**
 * Those in view, with the ones that are too small to see joined.
 * @param {Span[]} spans @param {number} from @param {number} to
 */
function visibleSpans(spans, from, to) {
  const grain = (to - from) / BARS_A_ROW;
  /** @type {Span[]} */
  const shown = [];
  for (const span of spans) {
    if (span.end < from || span.start > to) continue;
    const last = shown[shown.length - 1];
    if (last && span.end - last.start <= 2 * grain) {
      if (span.busy > last.busy) Object.assign(last, {region: span.region, text: span.text});
      last.end = span.end;
      last.busy += span.busy;
      last.parts += span.parts;
    } else {
      shown.push({...span});
    }
  }
  return shown;
}

/**
 * The lines of a bar's tooltip.
 * @param {RunReport} report @param {Span} span
 */
function spanLines(report, {start, end, busy, text, parts, isWait}) {
  const joined = `, ${percent(busy / (end - start), 0)} ${isWait ? 'waiting' : 'busy'}`;
  return [
    `${duration(report, end - start)}${parts > 1 ? joined : ''}`,
    `Cycles ${start.toLocaleString('en')} to ${end.toLocaleString('en')}`,
    ...text && parts > 1 ? [`One of ${parts} ${isWait ? 'waits' : 'commands'}:`] : [],
    ...text ? text.split('\n') : [],
  ];
}

/** @param {Level} level @param {number} from @param {number} to */
function visiblePoints(level, from, to) {
  const first = Math.floor(from / level.window_cycles);
  const end = Math.min(Math.ceil(to / level.window_cycles), level.thousandths.length);
  const stride = Math.ceil((end - first) / POINTS_A_LEVEL);
  const points = [];
  for (let i = first; i < end; i += stride) {
    const values = level.thousandths.slice(i, i + stride);
    const y = values.reduce((a, b) => a + b) / values.length / 1000;
    points.push({x: i * level.window_cycles, y});
  }
  return [...points, ...points.slice(-1).map(({y}) => ({x: to, y}))];
}

/**
 * Each with the top of its scale: the hardware's limit, or the peak that the report gives.
 * @param {PageData} data @returns {Level[]}
 */
function levelsOf({levels, power_w: watts, report, roofs}) {
  const power = {
    name: 'power', unit: 'W', thousandths: watts.map((each) => 1000 * each),
    window_cycles: report.energy.peak_window_us * report.chip.core.clock_mhz,
  };
  /** @type {Amounts} */
  const tops = {
    'HBM': roofs.hbm_bytes / 1e9, 'power': report.energy.peak_power_w,
    'VMEM in use': report.memories.vmem.size_bytes * report.chip.core.count / 2 ** 20,
  };
  return [...levels, power].map((level) => ({...level, top: tops[level.name]}));
}

/** Rows of bars over a line for each level, all showing one range of cycles. */
class Timeline {
  /** @param {PageData} data */
  constructor(data) {
    this.report = data.report;
    this.names = new Map(data.report.regions.map(({id, name}) => [id, name]));
    this.box = byId('timeline');
    this.from = 0;
    this.to = this.cycles = Math.max(data.report.cycles, 1);
    this.rows = data.rows.map((row) => ({
      unit: row.unit, spans: spansOf(row.spans, false), waits: spansOf(row.waits, true),
      label: row.group === 'path' ? `critical: ${row.name}` : `${row.group} ${row.name}`.trim(),
    }));
    /** @type {Bar[]} */
    this.bars = [];
    /** Draws what lies under the bars. */
    this.underlay = () => {};
    this.barChart = this.makeBarChart();
    this.levels = levelsOf(data).map((level) => ({level, chart: this.makeLevelChart(level)}));
    byId('timeline-chip').textContent = String(data.chip);
    this.listen();
    this.show(0, this.cycles);
  }

  /** @param {number} height */
  addCanvas(height) {
    const canvas = document.createElement('canvas');
    const plot = element('div', 'plot', canvas);
    plot.style.height = `${height}px`;
    this.box.append(plot);
    return canvas;
  }

  /**
   * In microseconds, so that ticks fall on round times.
   * @param {boolean} labelled
   */
  timeAxis(labelled) {
    return {
      type: /** @type {'linear'} */ ('linear'), position: /** @type {'top'} */ ('top'),
      grid: {drawTicks: labelled},
      ticks: {
        display: labelled, includeBounds: false, maxRotation: 0, autoSkip: false,
        callback: (/** @type {number|string} */ us) => scaled(Number(us) / 1e6, 's', 9),
      },
      /** @param {import('chart.js').Scale} axis */
      afterFit(axis) { axis.paddingRight = 24; },
    };
  }

  makeBarChart() {
    /** @param {import('chart.js').TooltipItem<'bar'>[]} items */
    const spanAt = (items) => this.bars[items[0].dataIndex].span;
    return new Chart(this.addCanvas(34 + ROW_PIXELS * this.rows.length), {
      type: 'bar',
      plugins: [{id: 'underlay', beforeDatasetsDraw: () => this.underlay()}],
      data: {
        labels: this.rows.map(({label}) => label),
        datasets: [{
          data: /** @type {{x: number[], y: string}[]} */ ([]),
          barThickness: ROW_PIXELS - 6, minBarLength: 0, inflateAmount: 0.1,
        }],
      },
      options: {
        indexAxis: 'y',
        scales: {
          x: this.timeAxis(true),
          y: {
            grid: {display: false}, ticks: {autoSkip: false},
            afterFit(axis) { axis.width = LABEL_PIXELS; },
          },
        },
        plugins: {
          tooltip: {
            callbacks: {
              title: (items) => clipped(this.names.get(spanAt(items).region) || items[0].label),
              label: (item) => spanLines(this.report, spanAt([item])),
            },
          },
        },
      },
    });
  }

  /** @param {Level} level */
  makeLevelChart(level) {
    const unit = {'GB/s': level.name === 'HBM' ? 'hbm' : 'links', 'MiB': 'vmem'}[level.unit];
    const colour = colourOf(unit || 'scalar');
    const most = level.top || Math.max(...level.thousandths, 1) / 1000;
    const label =
      [level.name, `0 to ${Number(most.toPrecision(most < 1000 ? 3 : 4))} ${level.unit}`];
    return new Chart(this.addCanvas(50), {
      type: 'line',
      data: {
        datasets: [{
          data: /** @type {{x: number, y: number}[]} */ ([]), stepped: true, fill: true,
          pointRadius: 0, borderWidth: 1, borderColor: colour, backgroundColor: faded(colour, 0.2),
        }],
      },
      options: {
        layout: {padding: {top: 8}},
        interaction: {mode: 'nearest', axis: 'x', intersect: false},
        scales: {
          x: this.timeAxis(false),
          y: {
            min: 0, max: most * 1.02, grid: {display: false}, ticks: {callback: () => label},
            afterBuildTicks(axis) { axis.ticks = [{value: most / 2}]; },
            afterFit(axis) {
              axis.width = LABEL_PIXELS;
              axis.paddingTop = axis.paddingBottom = 0;
            },
          },
        },
        plugins: {
          tooltip: {
            callbacks: {
              title: () => '',
              label: (item) => `${Number(item.parsed.y.toPrecision(3))} ${level.unit}`,
            },
          },
        },
      },
    });
  }

  /**
   * Shows these cycles, or the nearest range that lies within the run.
   * @param {number} from
   * @param {number} to
   */
  show(from, to) {
    const length = Math.min(Math.max(to - from, LEAST_CYCLES_SHOWN), this.cycles);
    this.from = Math.min(Math.max(from, 0), this.cycles - length);
    this.to = this.from + length;
    byId('whole-run').toggleAttribute('disabled', length === this.cycles);

    const mhz = this.report.chip.core.clock_mhz;
    this.bars = this.rows.flatMap((row) =>
      visibleSpans(row.spans, this.from, this.to).map((span, index) => {
        const alternate = row.unit === 'operations' && index % 2 === 1 ? 0.55 : 1;
        const opacity = (0.1 + 0.9 * span.busy / (span.end - span.start)) * alternate;
        const x = [span.start / mhz, span.end / mhz];
        return {x, y: row.label, span, colour: faded(colourOf(row.unit), opacity)};
      }));
    // First, so that commands are drawn over them where joined spans overlap.
    this.bars.unshift(...this.rows.flatMap((row) =>
      visibleSpans(row.waits, this.from, this.to).map((span) => ({
        x: [span.start / mhz, span.end / mhz], y: row.label, span,
        colour: faded(colourOf('sync'), WAIT_OPACITY * span.busy / (span.end - span.start)),
      }))));
    const [dataset] = this.barChart.data.datasets;
    dataset.data = this.bars;
    dataset.backgroundColor = this.bars.map(({colour}) => colour);
    for (const {level, chart} of this.levels) {
      chart.data.datasets[0].data =
        visiblePoints(level, this.from, this.to).map(({x, y}) => ({x: x / mhz, y}));
    }
    for (const chart of [this.barChart, ...this.levels.map((each) => each.chart)]) {
      const {x = {}} = chart.options.scales || {};
      Object.assign(x, {min: this.from / mhz, max: this.to / mhz});
      chart.update('none');
    }
  }

  /** @param {MouseEvent} event */
  pixelOf(event) {
    const {left, right} = this.barChart.chartArea;
    return Math.min(Math.max(event.clientX - this.box.getBoundingClientRect().left, left), right);
  }

  /** @param {number} pixel */
  cycleAt(pixel) {
    const {left, width} = this.barChart.chartArea;
    return this.from + (pixel - left) / width * (this.to - this.from);
  }

  /** @param {MouseEvent} event @param {number} factor */
  zoomAround(event, factor) {
    const cycle = this.cycleAt(this.pixelOf(event));
    this.show(cycle - (cycle - this.from) * factor, cycle + (this.to - cycle) * factor);
  }

  /** @param {PointerEvent} down */
  drag(down) {
    let anchor = this.pixelOf(down);
    const selection = this.box.appendChild(element('div', 'selection'));
    window.onpointermove = (/** @type {PointerEvent} */ event) => {
      const pixel = this.pixelOf(event);
      if (down.shiftKey) {
        const shift = this.cycleAt(anchor) - this.cycleAt(pixel);
        anchor = pixel;
        this.show(this.from + shift, this.to + shift);
      }
      selection.style.left = `${Math.min(anchor, pixel)}px`;
      selection.style.width = `${Math.abs(pixel - anchor)}px`;
    };
    window.onpointerup = window.onpointercancel = () => {
      const {offsetLeft: left, offsetWidth: width} = selection;
      selection.remove();
      window.onpointermove = window.onpointerup = window.onpointercancel = null;
      if (width > 3) this.show(this.cycleAt(left), this.cycleAt(left + width));
    };
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const quarter = (this.to - this.from) / 4;
    // How many quarters of the view each end moves by.
    const moves = {
      'ArrowLeft': [-1, -1], 'ArrowRight': [1, 1], '+': [1, -1], '=': [1, -1], '-': [-2, 2],
      'Home': [-this.cycles, this.cycles],
    }[event.key];
    if (!moves || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    this.show(this.from + moves[0] * quarter, this.to + moves[1] * quarter);
  }

  listen() {
    this.box.onkeydown = (event) => this.press(event);
    byId('whole-run').onclick = () => this.show(0, this.cycles);
    this.box.onpointerdown = (event) => {
      if (event.button === 0) this.drag(event);
    };
    this.box.ondblclick = (event) => this.zoomAround(event, 4);
    this.box.onwheel = (event) => {
      if (!event.shiftKey && !event.ctrlKey) return;
      event.preventDefault();
      this.zoomAround(event, Math.exp((event.deltaY || event.deltaX) / 300));
    };
  }
}
