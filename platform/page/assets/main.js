'use strict';

Object.assign(Chart.defaults,
  {animation: false, maintainAspectRatio: false, color: '#6b7785', borderColor: GRID_COLOUR});
Object.assign(Chart.defaults.font, {family: 'Inter, system-ui, sans-serif', size: 11});
Chart.defaults.scale.grid.drawBorder = false;
Chart.defaults.plugins.legend.display = false;
Chart.defaults.plugins.tooltip.displayColors = false;

/** @type {PageData} */
const pageData = JSON.parse(byId('data').textContent || '');
showSummary(pageData);
showLinks(pageData.report);
showRoofline(pageData);
const timeline = new Timeline(pageData);
showOperations(pageData.report, (region) => timeline.reveal(region));
