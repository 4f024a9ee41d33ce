// The mutants render: each mutant's outcome and the results of the claims in its `breaks`.
/** @import { Mutant, Report } from './types' */
import { renderClaimDetails, renderStderrTails } from './claims.js'
import { createElement } from './dom.js'
import { renderOutcomeBadge, renderResults } from './results.js'
import { renderBadge, renderDescriptionList, renderText } from './widgets.js'

const UNCOVERED_MESSAGE = 'No mutant lists this claim in `breaks`, so it is not known to be falsifiable.'

/** @param {Mutant} mutant */
function renderMutant(mutant) {
  const claims = mutant.claims.map((claim) => {
    const isFalse = claim.outcome === 'fail' && claim.expression !== undefined
    const statusBadge = isFalse ? renderBadge('false, as expected', 'success') : renderBadge('not false', 'danger')
    return createElement(
      'section.mutant-claim',
      createElement('header', createElement('h3', claim.id), statusBadge),
      createElement('p', claim.says),
      renderClaimDetails(claim),
      renderStderrTails(claim),
    )
  })
  return createElement(
    'article.mutant',
    createElement('header', renderOutcomeBadge(mutant), createElement('h2', mutant.id)),
    renderDescriptionList(
      [
        ['Location', createElement('code', mutant.place)],
        ['Must break', mutant.breaks.join(', ')],
      ],
      'metadata',
    ),
    mutant.reason && createElement('section.error-details.card.danger', renderText(mutant.reason)),
    claims,
  )
}

/**
 * Renders the mutants and the claims that no mutant covers.
 * @param {NonNullable<Report['qualified']>} qualified
 */
export function renderMutantsView({ mutants, uncovered }) {
  const outcome = 'no mutant'
  return renderResults('mutants', [
    ...mutants.map((mutant) => ({
      ...mutant,
      title: mutant.id.split('/').at(-1),
      subtitle: `breaks ${mutant.breaks.join(', ')}`,
      render: () => renderMutant(mutant),
    })),
    ...uncovered.map((id) => ({
      id,
      outcome,
      subtitle: UNCOVERED_MESSAGE,
      render: () =>
        createElement(
          'article.mutant',
          createElement('header', renderOutcomeBadge({ outcome }), createElement('h2', id)),
          createElement('p', UNCOVERED_MESSAGE),
        ),
    })),
  ])
}
