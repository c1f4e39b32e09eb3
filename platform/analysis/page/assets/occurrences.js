'use strict';
/* exported Occurrences */

const OCCURRENCE_COLOUR = '#f2c230';

/** Marks an operation on the timeline wherever it occurs, and steps through those places. */
class Occurrences {
  /** @param {PageData} data @param {Timeline} timeline */
  constructor(data, timeline) {
    this.data = data;
    this.timeline = timeline;
    /** @type {{start: number, end: number}[]} */
    this.spans = [];
    /** Of the span in view, or -1 while all are. */
    this.index = -1;
    /** @type {HTMLElement|undefined} */
    this.row = undefined;
    timeline.underlay = () => this.draw();
    byId('previous').onclick = () => this.step(-1);
    byId('next').onclick = () => this.step(1);
    byId('unpick').onclick = () => this.clear();
    byId('timeline-section').addEventListener('keydown', (event) => {
      if (!this.row || event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.key === 'n') this.step(1);
      if (event.key === 'p') this.step(-1);
      if (event.key === 'Escape') this.clear();
    });
  }

  /** @param {Region} region @param {HTMLElement} row */
  pick(region, row) {
    const numbers = this.data.occurrences[region.id] || [];
    this.spans = [];
    for (let i = 0, end = 0; i < numbers.length; i += 2) {
      const start = end + numbers[i];
      end = start + numbers[i + 1];
      this.spans.push({start, end});
    }
    if (this.row) this.row.classList.remove('picked');
    row.classList.add('picked');
    this.row = row;
    byId('picked').hidden = false;
    byId('picked-name').replaceChildren(operationLabel(region));
    for (const id of ['previous', 'next']) {
      byId(id).toggleAttribute('disabled', this.spans.length === 0);
    }
    this.show(this.spans.length === 1 ? 0 : -1);
    this.timeline.box.focus({preventScroll: true});
    byId('timeline-section').scrollIntoView({behavior: 'smooth'});
  }

  clear() {
    byId('picked').hidden = true;
    this.spans = [];
    this.timeline.barChart.draw();
    if (!this.row) return;
    this.row.classList.remove('picked');
    this.row.focus();
    this.row = undefined;
  }

  /** @param {1|-1} direction */
  step(direction) {
    const count = this.spans.length;
    const from = this.index < 0 && direction < 0 ? 0 : this.index;
    if (count > 0) this.show((from + direction + count) % count);
  }

  /** @param {number} index */
  show(index) {
    this.index = index;
    const count = this.spans.length.toLocaleString('en');
    const shown = index < 0 ? this.spans : [this.spans[index]];
    if (shown.length === 0) {
      byId('picked-count').textContent = `It ran no command on chip ${this.data.chip}`;
      this.timeline.barChart.draw();
      return;
    }
    const from = shown[0].start;
    const to = shown[shown.length - 1].end;
    byId('picked-count').textContent = index < 0 ? `${count} occurrences`
      : `${index + 1} of ${count}: ${duration(this.data.report, to - from)}`;
    const margin = (to - from) * (index < 0 ? 0.02 : 0.3);
    this.timeline.show(from - margin, to + margin);
  }

  draw() {
    const {from, to, barChart: {ctx, chartArea: {left, top, width, height}}} = this.timeline;
    /** @param {number} cycle */
    const pixelAt = (cycle) =>
      left + width * Math.min(Math.max((cycle - from) / (to - from), 0), 1);
    ctx.save();
    this.spans.forEach(({start, end}, index) => {
      if (end < from || start > to) return;
      ctx.fillStyle = faded(OCCURRENCE_COLOUR, index === this.index ? 0.5 : 0.3);
      ctx.fillRect(pixelAt(start), top, Math.max(pixelAt(end) - pixelAt(start), 2), height);
    });
    ctx.restore();
  }
}
