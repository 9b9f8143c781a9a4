"""All that decides the model that a training run makes."""

from dataclasses import dataclass

from rcnnparse.training.config import Config
from rcnnparse.training.data.language import Language
from rcnnparse.training.data.vectors import Embeddings


@dataclass(frozen=True)
class Job:
    """In a joint model, the last of the `languages` is the general one."""

    languages: list[Language]
    config: Config
    network: str = "context"
    embeddings: Embeddings | None = None
    encoder: str | None = None
    epochs: int | None = None
    adapt: int = 0  # further epochs, which change the encoder too
    seed: int = 0
    device: str = "cpu"
    licence: str | None = None

    @property
    def words(self) -> int:
        """That the network learns from, each counted once."""
        languages = (each for each in self.languages if not each.is_general)
        return sum(each.network_examples.batch.word_count for each in languages)

    @property
    def epoch_count(self) -> int:
        settings = self.config.network
        words = sum(each.network_examples.epoch_words for each in self.languages)
        wanted = round(settings.words_to_see / (settings.epoch_words or words))
        return self.epochs or min(max(wanted, settings.fewest_epochs), settings.most_epochs)
