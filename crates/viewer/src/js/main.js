// Entry point. Mounts the report if the document embeds one, and otherwise the live viewer.
import { createValueResolver } from './interner.js'
import { mountLiveViewer } from './live.js'
import { mountReport } from './report.js'

addEventListener('keydown', (event) => {
  if (event.key !== '/' || event.target instanceof HTMLInputElement) return
  event.preventDefault()
  document.querySelector('input')?.focus()
})

const embeddedData = JSON.parse(document.getElementById('data')?.textContent ?? 'null')
if (embeddedData) mountReport(embeddedData.report, createValueResolver(embeddedData.pool))
else mountLiveViewer()
