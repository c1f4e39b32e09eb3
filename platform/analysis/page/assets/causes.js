'use strict';
/* exported showCauses */

const LEAST_LISTED_LOSS = 0.002;

/** @param {RunReport} report */
function showLosses({losses, regions, time_us: wholeUs, status}) {
  const listed = losses.filter((loss) => loss.time_us >= LEAST_LISTED_LOSS * wholeUs);
  byId('losses-section').hidden =
    losses.length === 0 || status === 'failed' || status === 'interrupted';
  for (const loss of listed.length > 0 ? listed : losses.slice(0, 1)) {
    const label = element('div', '', loss.text[0].toUpperCase() + loss.text.slice(1));
    const region = regions.find(({id}) => id === loss.region);
    if (region) {
      label.append(element('div', 'soft', `${microseconds(loss.region_time_us || 0)} in `,
        operationLabel({...region, source: ''})));
    }
    addRow(byId('losses'), 1,
      [label, microseconds(loss.time_us), percent(share(loss.time_us, wholeUs))]);
  }
}

/** @param {RunReport} report */
function showAdvice({advice}) {
  byId('advice-section').hidden = !advice;
  byId('no-advice').hidden = Boolean(advice);
  for (const {change, settings, error, time_us: us = 0, speedup = 0} of advice || []) {
    const label = element('div', '', change[0].toUpperCase() + change.slice(1));
    if (error) label.append(element('div', 'soft', error));
    addRow(byId('advice'), 1, error ? [label, 'no run', '']
      : [label, microseconds(us), `${speedup.toFixed(2)}×`]).title = settings.join('\n');
  }
}

/** @param {RunReport} report */
function showCauses(report) {
  showLosses(report);
  showAdvice(report);
}
