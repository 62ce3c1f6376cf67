import torch

from bodydouble.backend.training.soap import Soap
from bodydouble.backend.training.states import learning_state, restore_learning


def regression(kind):
    """A linear fit to noisy batches, whose inputs are strongly correlated."""
    torch.manual_seed(0)
    mixing, truth = torch.logspace(0, -2, 12)[:, None] * torch.randn(12, 12), torch.randn(12, 5)
    model, draws = torch.nn.Linear(12, 5), torch.Generator()
    optimiser = kind(model.parameters(), betas=(0.9, 0.98), weight_decay=1e-3)

    def learn(steps, rate=0.03):
        """Gives the weights' mean error."""
        optimiser.param_groups[0]["lr"] = rate
        draws.manual_seed(steps)
        for _ in range(steps):
            inputs = torch.randn(16, 12, generator=draws) @ mixing
            wanted = inputs @ truth + 0.01 * torch.randn(16, 5, generator=draws)
            model.zero_grad()
            (model(inputs) - wanted).abs().mean().backward()
            optimiser.step()
        return (model.weight.T - truth).abs().mean().item()

    return model, optimiser, learn


def test_it_learns_correlated_inputs_faster_than_adamw():
    soap, adamw = (regression(kind)[2](500) for kind in (Soap, torch.optim.AdamW))
    assert soap < 0.7 * adamw


def test_a_resumed_run_goes_on_as_an_unbroken_one():
    (model, optimiser, learn), (other, fresh, go_on) = regression(Soap), regression(Soap)
    learn(30)
    saved = {name: each.clone() for name, each in learning_state(model, optimiser).items()}
    restore_learning(other, fresh, saved)
    assert go_on(40) == learn(40)


def test_it_takes_up_the_moments_of_adamw():
    (model, adamw, learn), (other, soap, go_on) = regression(torch.optim.AdamW), regression(Soap)
    learn(5)
    saved = {name: each.clone() for name, each in learning_state(model, adamw).items()}
    restore_learning(other, soap, saved)
    learn(3), go_on(3)
    torch.testing.assert_close(other.weight, model.weight)
