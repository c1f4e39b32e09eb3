'use strict';

/** @type {PageData} */
const pageData = JSON.parse(byId('data').textContent || '');
showSummary(pageData);
showLinks(pageData.report);
showRoofline(pageData);
const timeline = new Timeline(pageData);
showOperations(pageData.report, (region) => timeline.reveal(region));
