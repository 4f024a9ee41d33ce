// The claims render: the cause of each failure, and the evidence of the claim's scenario.
/** @import { Claim, Report, ValueResolver } from './types' */
import { createElement } from './dom.js'
import { formatDuration, formatValue } from './format.js'
import { isFailure, renderOutcomeBadge, renderResults } from './results.js'
import { renderSteps } from './steps.js'
import { renderDescriptionList, renderText } from './widgets.js'

/**
 * Renders the cause of the failure of `claim`, if any, and its observed values.
 * @param {Claim} claim
 */
export function renderClaimDetails(claim) {
  const { outcome, expression, values = [], reason, hint, observed = {} } = claim
  const cause =
    (expression || reason) &&
    createElement(
      isFailure(claim) ? 'section.cause.card.danger' : 'section.cause.card.warning',
      expression && [
        createElement('h4', outcome === 'fail' ? 'Expression is false' : 'Expression could not be evaluated'),
        createElement('pre.expression', expression),
      ],
      renderDescriptionList(
        values.map(({ expression, value }) => [expression, renderText(value)]),
        'values',
      ),
      reason && createElement('div.reason', renderText(reason)),
      hint && createElement('p.hint', createElement('b', 'Hint '), hint),
    )
  const observations = renderDescriptionList(
    Object.entries(observed).map(([name, value]) => [name, renderText(formatValue(value))]),
    'values',
  )
  return [cause, observations && createElement('section.observed', createElement('h4', 'Observed'), observations)]
}

/**
 * Renders the stderr tails stored in a claim result, for reports that have no evidence.
 * @param {Claim} claim
 */
export const renderStderrTails = ({ stderr = {} }) =>
  renderDescriptionList(
    Object.entries(stderr).map(([step, text]) => [`Stderr of ${step}`, renderText(text, 'headAndTail')]),
  )

/**
 * Renders the claims of all scenarios.
 * @param {Report} report
 * @param {ValueResolver} resolveValue
 */
export function renderClaimsView({ scenarios, is_matrix }, resolveValue) {
  return renderResults(
    'claims',
    scenarios.flatMap(({ claims, steps }) =>
      claims.map((claim) => ({
        id: claim.id,
        harness: claim.harness,
        outcome: claim.outcome,
        subtitle: is_matrix ? claim.harness : claim.says,
        render: () =>
          createElement(
            'article.claim',
            createElement('header', renderOutcomeBadge(claim), createElement('h2', claim.id)),
            createElement('p.description', claim.says),
            renderDescriptionList(
              [
                ['Location', createElement('code', claim.place)],
                ['Harness', claim.harness],
                ['Scenario', claim.scenario],
                ['Duration', claim.duration_ms > 0 && formatDuration(claim.duration_ms)],
              ],
              'metadata',
            ),
            renderClaimDetails(claim),
            steps
              ? renderSteps(steps, resolveValue, claim.expression ?? claim.reason ?? '')
              : claim.outcome !== 'skip' && [
                  renderStderrTails(claim),
                  createElement('p.muted', 'This report has no evidence of the scenario.'),
                ],
            steps &&
              claim.evidence &&
              createElement('p.muted', 'Evidence file: ', createElement('code', claim.evidence)),
          ),
      })),
    ),
  )
}
